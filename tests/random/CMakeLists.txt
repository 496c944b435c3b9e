set(model blocks.c channels.c generators.c groups.c items.c locks.c record.c run.c scopes.c seeds.c
          steps.c waits.c)

weft_add_test(random_trees ${model} trees.c BUILDS asan plain LIBRARIES test_support)

foreach(program random_trees random_trees_plain)
  add_test(NAME ${program}_long COMMAND ${program})
  _weft_set_test_properties(${program}_long 3600 long)
  set_property(TEST ${program}_long APPEND PROPERTY ENVIRONMENT WEFT_SEEDS=1-100000)
endforeach()

weft_add_test(random_lost_wakeups ${model} lost_wakeups.c BUILDS plain LIBRARIES test_support
  -Wl,--wrap=weft_semaphore_release,--wrap=weft__wake_all)
