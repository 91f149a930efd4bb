/* Lamport's mutex for SPIN: three nodes, FIFO links, and clocks up to -DN=1 ... -DN=13.
 *
 * Written for SPIN's speed, like complete-elect.pml. A step that would take a clock
 * past N is not enabled. Nodes are numbered from 0 here. */

#define ACK        1
#define RELEASE    2
#define REQUEST(c) (2 + (c))

byte clock[3] = 1;
byte acks[3];  /* a bit for each node, and 8 if inside */
short req[3];  /* four bits for each node */
short link[6]; /* up to three messages of four bits, the oldest lowest */

#define PEER(p, k)     (((p) + (k)) % 3)
#define LINK(from, to) link[(to) * 2 + ((from) + 2 - (to)) % 3]
#define HEAD(from, to) (LINK(from, to) & 15)
#define REQ(p, q)      ((req[p] >> (4 * (q))) & 15)

inline send(from, to, m) {
    assert(LINK(from, to) < 256);
    LINK(from, to) = LINK(from, to) | ((m) << (LINK(from, to) == 0 -> 0 : (LINK(from, to) < 16 -> 4 : 8)))
}

inline deliver(q, p) {
    if
    :: HEAD(q, p) == ACK -> acks[p] = acks[p] | (1 << q)
    :: HEAD(q, p) == RELEASE -> req[p] = req[p] & ~(15 << (4 * q))
    :: else ->
        req[p] = (req[p] & ~(15 << (4 * q))) | ((HEAD(q, p) - 2) << (4 * q));
        clock[p] = (HEAD(q, p) - 2 > clock[p] -> HEAD(q, p) - 1 : clock[p] + 1);
        send(p, q, ACK)
    fi;
    LINK(q, p) = LINK(q, p) >> 4
}

#define CAN_DELIVER(q, p) (LINK(q, p) != 0 && (HEAD(q, p) <= RELEASE || (HEAD(q, p) < REQUEST(N) && clock[p] < N)))
#define BEFORE(p, q)      (REQ(p, q) == 0 || REQ(p, p) < REQ(p, q) + (p < q))
#define TELL(p, m)        send(p, PEER(p, 1), m); send(p, PEER(p, 2), m)

#define STEPS(p) \
    :: d_step { REQ(p, p) == 0 -> req[p] = req[p] | (clock[p] << (4 * p)); acks[p] = 1 << p; TELL(p, REQUEST(clock[p])) } \
    :: d_step { acks[p] == 7 && BEFORE(p, PEER(p, 1)) && BEFORE(p, PEER(p, 2)) -> acks[p] = 15 } \
    :: d_step { acks[p] == 15 -> req[p] = req[p] & ~(15 << (4 * p)); acks[p] = 0; TELL(p, RELEASE) } \
    :: d_step { CAN_DELIVER(PEER(p, 1), p) -> deliver(PEER(p, 1), p) } \
    :: d_step { CAN_DELIVER(PEER(p, 2), p) -> deliver(PEER(p, 2), p) }

active proctype network() {
end:
    do
    :: d_step { (acks[0] >> 3) + (acks[1] >> 3) + (acks[2] >> 3) > 1 -> assert(false) }
    STEPS(0)
    STEPS(1)
    STEPS(2)
    od
}
