# The tests must not lose this example for want of SQLite.
if(WEFT_TESTS)
  set(required REQUIRED)
endif()
find_package(PkgConfig ${required})
if(PkgConfig_FOUND)
  pkg_check_modules(sqlite3 ${required} IMPORTED_TARGET GLOBAL sqlite3)
endif()

if(sqlite3_FOUND)
  add_executable(sql sql.c)
  weft_enable(sql)
  target_link_libraries(sql PRIVATE PkgConfig::sqlite3)
endif()
