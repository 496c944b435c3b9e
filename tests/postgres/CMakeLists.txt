set(shared cancel.c fixture.c main.c relay.c)
set(environment "POSTGRES_TESTS=${CMAKE_CURRENT_SOURCE_DIR}")

weft_add_test(postgres ${shared} connect.c notifications.c pool.c pool_recovery.c statements.c
  EACH_BACKEND LIBRARIES weft_postgres_asan io_fixture names_fixture ENVIRONMENT ${environment})

# Only a cancel uses a thread.
get_target_property(addon_sources weft_postgres_objects SOURCES)
weft_add_test(postgres_cancel ${shared} ${addon_sources} BUILDS tsan
  OPTIONS -DONLY_CANCELS "-I${PROJECT_SOURCE_DIR}/addons/postgres/include"
  LIBRARIES PkgConfig::weft_postgres_module io_fixture names_fixture ENVIRONMENT ${environment})
set_target_properties(postgres_cancel_tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
