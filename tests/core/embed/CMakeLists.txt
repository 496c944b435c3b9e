weft_add_test(core_embed_steps steps.c host.c ../../support/child.c EACH_BACKEND
              LIBRARIES io_fixture)
weft_add_test(core_embed_io io.c host.c EACH_BACKEND LIBRARIES io_fixture)
weft_add_test(core_embed_threads threads.c host.c EACH_BACKEND BUILDS asan tsan
              LIBRARIES io_fixture)
weft_add_test(core_embed_main_loop main_loop.c BUILDS freestanding)
