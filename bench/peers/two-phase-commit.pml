/* Two-phase commit for SPIN, with -DN=2 ... -DN=10 resource managers.
 *
 * Written for SPIN's speed, like complete-elect.pml. Each set of managers is a bit
 * mask. A delivered message stays in flight, so the messages are just who has sent
 * Prepared, and the coordinator's decision. No step leaves the state as it was. */

#define UNDECIDED 0
#define COMMIT    1
#define ABORT     2

short sent, heard, committed, aborted;
byte decision;

#define HAS(set, i) ((set) & (1 << i))
#define WORKING(i)  (!HAS(sent | aborted, i))

#define STEPS(i) \
    :: d_step { WORKING(i) -> sent = sent | (1 << i) } \
    :: d_step { WORKING(i) -> aborted = aborted | (1 << i) } \
    :: d_step { decision == UNDECIDED && HAS(sent & ~heard, i) -> heard = heard | (1 << i) } \
    :: d_step { decision == COMMIT && !HAS(committed, i) -> committed = committed | (1 << i) } \
    :: d_step { decision == ABORT && !HAS(aborted, i) -> aborted = aborted | (1 << i) }

active proctype network() {
end:
    do
    :: d_step { committed != 0 && aborted != 0 -> assert(false) }
    :: d_step { decision == UNDECIDED -> decision = ABORT }
    :: d_step { decision == UNDECIDED && heard == (1 << N) - 1 -> decision = COMMIT }
    STEPS(0)
    STEPS(1)
#if N > 2
    STEPS(2)
#endif
#if N > 3
    STEPS(3)
#endif
#if N > 4
    STEPS(4)
#endif
#if N > 5
    STEPS(5)
#endif
#if N > 6
    STEPS(6)
#endif
#if N > 7
    STEPS(7)
#endif
#if N > 8
    STEPS(8)
#endif
#if N > 9
    STEPS(9)
#endif
    od
}
