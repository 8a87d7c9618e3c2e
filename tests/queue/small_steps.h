#define TK_TUNED(real, simulated) (simulated)
