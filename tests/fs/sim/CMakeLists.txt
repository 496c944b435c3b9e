weft_add_test(fs_sim behaviour.c crashes.c differential.c fixture.c LIBRARIES test_support)
weft_add_long_run(fs_sim ENVIRONMENT WEFT_DISK_SEEDS=3000)
