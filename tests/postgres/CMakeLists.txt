set(shared cancel.c fixture.c main.c relay.c)
set(environment "POSTGRES_TESTS=${CMAKE_CURRENT_SOURCE_DIR}")

weft_add_test(postgres ${shared} connect.c notifications.c pool.c pool_recovery.c statements.c
  EACH_BACKEND LIBRARIES weft_postgres_asan io_fixture names_fixture ENVIRONMENT ${environment})

# Only a cancel uses a thread.
weft_add_sanitized_addon(postgres tsan)
weft_add_test(postgres_cancel ${shared} BUILDS tsan OPTIONS -DONLY_CANCELS
  LIBRARIES weft_postgres_tsan io_fixture names_fixture ENVIRONMENT ${environment})
set_target_properties(postgres_cancel_tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
