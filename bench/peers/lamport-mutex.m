-- Lamport's mutex for Rumur: three nodes, FIFO links, and clocks up to N, at most 12.
--
-- Written for Rumur's speed, like complete-elect.m. A step that would take a clock
-- past N is not enabled. Nodes are numbered from 0 here.

const N: 6;

-- Request(c) is RELEASE + c.
const ACK: 1; RELEASE: 2;

type
  id: 0 .. 2;
  port: 1 .. 2; -- port k of node p leads to node (p + k) % 3

var
  clock: array [id] of 0 .. 14;
  acks: array [id] of 0 .. 30;                  -- a bit for each node, and 8 if inside
  req: array [id] of 0 .. 4094;                 -- four bits for each node
  inbox: array [id] of array [port] of 0 .. 4094; -- up to three messages, the oldest lowest

procedure send(p: id; k: port; m: 0 .. 15);
begin
  alias l: inbox[(p + k) % 3][3 - k] do
    if l = 0 then l := m;
    elsif l < 16 then l := l + 16 * m;
    elsif l < 256 then l := l + 256 * m;
    else error "link has no room";
    end;
  end;
end;

function asked(p: id; q: id): 0 .. 15;
begin
  return (req[p] >> (4 * q)) & 15;
end;

function before(p: id; q: id): boolean;
begin
  return asked(p, q) = 0 | 4 * asked(p, p) + p < 4 * asked(p, q) + q;
end;

startstate
begin
  clear acks; clear req; clear inbox;
  for p: id do clock[p] := 1; end;
end;

ruleset p: id do
  -- Request, enter and exit, of which at most one is enabled.
  rule "act"
    acks[p] = 0 | acks[p] = 15 | (acks[p] = 7 & before(p, (p + 1) % 3) & before(p, (p + 2) % 3))
  ==>
  begin
    if acks[p] = 0 then
      req[p] := req[p] + (clock[p] << (4 * p));
      acks[p] := 1 << p;
      for k: port do send(p, k, RELEASE + clock[p]); end;
    elsif acks[p] = 7 then
      -- Only entering can break the invariant.
      assert acks[(p + 1) % 3] < 8 & acks[(p + 2) % 3] < 8 "mutual-exclusion";
      acks[p] := 15;
    else
      req[p] := req[p] - (asked(p, p) << (4 * p));
      acks[p] := 0;
      for k: port do send(p, k, RELEASE); end;
    end;
  end;

  ruleset k: port do
    rule "deliver"
      inbox[p][k] != 0
      & ((inbox[p][k] & 15) <= RELEASE | ((inbox[p][k] & 15) < RELEASE + N & clock[p] < N))
    ==>
    var m: 0 .. 15; q: id;
    begin
      m := inbox[p][k] & 15;
      inbox[p][k] := inbox[p][k] >> 4;
      q := (p + k) % 3;
      if m = ACK then
        acks[p] := acks[p] | (1 << q);
      else
        req[p] := req[p] - (asked(p, q) << (4 * q)) + ((m - RELEASE) << (4 * q));
        if m > RELEASE then
          clock[p] := (m - RELEASE > clock[p] ? m - RELEASE : clock[p]) + 1;
          send(p, k, ACK);
        end;
      end;
    end;
  end;
end;
