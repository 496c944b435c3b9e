# The tests must not lose this example for want of its HTML parser.
if(WEFT_TESTS)
  set(required REQUIRED)
endif()
find_package(PkgConfig REQUIRED)
pkg_check_modules(libxml2 ${required} IMPORTED_TARGET GLOBAL libxml-2.0)

if(libxml2_FOUND)
  add_executable(links links.c)
  weft_enable(links)
  target_link_libraries(links PRIVATE weft_curl PkgConfig::libxml2)
endif()
