weft_add_test(process_signal signal.c EACH_BACKEND BUILDS asan tsan LIBRARIES io_fixture)
weft_add_test(process_spawn spawn.c children.c EACH_BACKEND LIBRARIES io_fixture)
weft_add_test(process_exit exit.c children.c EACH_BACKEND
  LIBRARIES io_fixture -Wl,--wrap=kill,--wrap=syscall,--wrap=waitid)
