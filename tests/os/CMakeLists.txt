weft_add_test(os_quota quota.c LIBRARIES -Wl,--wrap=fopen,--wrap=fopen64,--wrap=sched_getaffinity)
