-- Two-phase commit for Rumur, with N resource managers.
--
-- The managers are a scalarset, so that Rumur's symmetry reduction works. The bit
-- masks of two-phase-commit.m are faster without it, but hide the symmetry.

const N: 3;

type
  manager: scalarset(N);
  phase: enum {working, prepared, committed, aborted};

var
  -- sent says that the manager has sent Prepared, and heard that it has arrived.
  managers: array [manager] of record state: phase; sent, heard: boolean; end;
  decision: phase;

startstate
begin
  decision := working;
  for i: manager do
    managers[i].state := working;
    managers[i].sent := false;
    managers[i].heard := false;
  end;
end;

ruleset i: manager do
  rule "prepare" managers[i].state = working ==>
  begin managers[i].state := prepared; managers[i].sent := true; end;

  rule "give up" managers[i].state = working ==>
  begin managers[i].state := aborted; end;

  rule "hear" decision = working & managers[i].sent & !managers[i].heard ==>
  begin managers[i].heard := true; end;

  rule "obey" decision != working & managers[i].state != decision ==>
  begin managers[i].state := decision; end;
end;

rule "abort" decision = working ==>
begin decision := aborted; end;

rule "commit" decision = working & forall i: manager do managers[i].heard end ==>
begin decision := committed; end;

invariant "consistent"
  forall i: manager do forall j: manager do
    !(managers[i].state = committed & managers[j].state = aborted)
  end end;
