-- Paxos for Rumur: the model in ../paxos/main.go, with two proposers and N acceptors.
--
-- The acceptors are a scalarset, and each holds the messages to and from it, so that Rumur's
-- symmetry reduction works. Messages that can have no effect are dropped by hand.

const N: 5;
const QUORUM: N / 2 + 1;
type
  acceptor: scalarset(N);
  ballot: 1..2;  -- a proposer's is its own number
  value: 0..2;   -- 0 is none
  vote: 0..4;    -- 0 is none, and any other is 2 * (ballot - 1) + value
var
  p: array [ballot] of record value: value; highest: 0..2; promises: 0..QUORUM; accepts: 0..N; end;
  a: array [acceptor] of record
    promised: 0..2;
    voted: vote;
    mail: array [ballot] of record
      prepare, accept, accepted: boolean;
      promise: 0..5; -- one more than its vote, or 0
    end;
  end;

startstate begin clear p; clear a; end;

ruleset b: ballot; v: 1..2 do
  rule p[b].value = 0 ==> begin
    p[b].value := v;
    for i: acceptor do a[i].mail[b].prepare := b > a[i].promised; end;
  end;
end;

procedure raise(i: acceptor; b: ballot); begin
  a[i].promised := b;
  a[i].mail[1].prepare := false;
  a[i].mail[b].prepare := false;
  if b = 2 then a[i].mail[1].accept := false; end;
end;

ruleset b: ballot; i: acceptor do
  rule a[i].mail[b].prepare ==> begin
    raise(i, b);
    if p[b].promises < QUORUM then a[i].mail[b].promise := a[i].voted + 1; end;
  end;

  rule a[i].mail[b].promise > 0 ==> begin
    if a[i].mail[b].promise / 2 > p[b].highest then
      p[b].highest := a[i].mail[b].promise / 2;
      p[b].value := a[i].mail[b].promise % 2 + 1;
    end;
    a[i].mail[b].promise := 0;
    p[b].promises := p[b].promises + 1;
    if p[b].promises = QUORUM then
      for j: acceptor do
        a[j].mail[b].promise := 0;
        a[j].mail[b].accept := b >= a[j].promised;
      end;
    end;
  end;

  rule a[i].mail[b].accept ==> begin
    a[i].mail[b].accept := false;
    raise(i, b);
    a[i].voted := 2 * (b - 1) + p[b].value;
    a[i].mail[b].accepted := true;
  end;

  rule a[i].mail[b].accepted ==> begin
    a[i].mail[b].accepted := false;
    p[b].accepts := p[b].accepts + 1;
  end;
end;

invariant p[1].accepts < QUORUM | p[2].accepts < QUORUM | p[1].value = p[2].value;
