weft_add_test(backend_sim main.c fixture.c datagrams.c faults.c hosts.c isolation.c like_linux.c
              network.c runs.c storm.c LIBRARIES test_support)
weft_add_test(backend_sim_endless endless.c BUILDS plain LIBRARIES test_support)
weft_add_python_test(backend_sim_programs test_programs.py ENVIRONMENT
  "PROGRAM=$<TARGET_FILE:backend_sim>"
  "CC=${CMAKE_C_COMPILER}")
