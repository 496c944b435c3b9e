set(model blocks.c channels.c generators.c groups.c items.c locks.c record.c run.c scopes.c seeds.c
          steps.c waits.c)

weft_add_test(random_trees ${model} trees.c BUILDS asan plain LIBRARIES test_support)

foreach(program random_trees random_trees_plain)
  weft_add_long_run(${program} ENVIRONMENT WEFT_SEEDS=1-100000)
endforeach()

weft_add_test(random_lost_wakeups ${model} lost_wakeups.c BUILDS plain LIBRARIES test_support
  -Wl,--wrap=weft_semaphore_release,--wrap=weft__wake_all)
