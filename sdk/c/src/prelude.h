// Comes before every file of a skill, and sends these functions to the SDK's own, in libc.c.
// Defining them under their own names would clash with the C library, depending on link order.
#pragma redefine_extname __assert_fail sc_assert_fail
#pragma redefine_extname rand sc_rand
#pragma redefine_extname random sc_random
#pragma redefine_extname scandir sc_scandir
#pragma redefine_extname srand sc_srand
#pragma redefine_extname srandom sc_srandom
