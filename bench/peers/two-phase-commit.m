-- Two-phase commit for Rumur, with N resource managers, from 2 to 10.
--
-- Written for Rumur's speed, like complete-elect.m. Each set of managers is a bit
-- mask. A delivered message stays in flight, so the messages are just who has sent
-- Prepared, and the coordinator's decision. No step leaves the state as it was.

const N: 3;

const UNDECIDED: 0; COMMIT: 1; ABORT: 2;

var
  sent, heard, committed, aborted: 0 .. (2 << N) - 2;
  decision: 0 .. 2;

startstate
begin
  clear sent; clear heard; clear committed; clear aborted; clear decision;
end;

ruleset i: 0 .. N - 1 do
  rule "prepare" (((sent | aborted) >> i) & 1) = 0 ==>
  begin sent := sent + (1 << i); end;

  rule "give up" (((sent | aborted) >> i) & 1) = 0 ==>
  begin aborted := aborted + (1 << i); end;

  -- The three deliveries, of which the decision leaves one.
  rule "deliver"
    (((decision = UNDECIDED ? sent - heard
       : (1 << N) - 1 - (decision = COMMIT ? committed : aborted)) >> i) & 1) = 1
  ==>
  begin
    if decision = UNDECIDED then heard := heard + (1 << i);
    elsif decision = COMMIT then committed := committed + (1 << i);
    else aborted := aborted + (1 << i);
    end;
  end;
end;

-- The invariant is asserted in a guard, so it is evaluated once for each state.
function undecided(): boolean;
begin
  assert committed = 0 | aborted = 0 "consistent";
  return decision = UNDECIDED;
end;

rule "abort" undecided() ==>
begin decision := ABORT; end;

rule "commit" decision = UNDECIDED & heard = (1 << N) - 1 ==>
begin decision := COMMIT; end;
