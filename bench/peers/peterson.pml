/* Peterson's election on a one-way ring of N nodes, for SPIN. It is the model in
 * examples/rings. N must be at most 250, and not a multiple of 7.
 *
 *     spin -DN=60 -a peterson.pml             (./run has the settings)
 *
 * Each node is a process that alone reads one link (xr) and writes the next (xs).
 * That is what lets SPIN's partial-order reduction work.
 */

#if !defined(N) || N < 2 || N > 250 || N % 7 == 0
#error "give -DN=2 ... -DN=250, and no multiple of 7"
#endif

chan link[N] = [N] of { byte };
byte leaders;

proctype node(chan inp, out; byte value) {
    byte first, v;
    bool relay;
    xr inp;
    xs out;
    out!value;
end:
    do
    :: inp?v ->
        if
        :: relay -> out!v
        :: !relay && first == 0 && v == value -> leaders++; assert(leaders == 1)
        :: !relay && first == 0 && v != value -> first = v; out!v
        :: !relay && first != 0 && first > v && first > value -> value = first; first = 0; out!value
        :: else -> relay = true; first = 0; value = 0
        fi;
        v = 0
    od
}

init {
    byte i;
    atomic {
        for (i : 1 .. N) {
            run node(link[i - 1], link[i % N], (i * 7) % N + 1)
        }
    }
}
