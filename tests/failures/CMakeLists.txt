set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS calls.def)
file(STRINGS calls.def wrapped REGEX "^[A-Z]+[(]")
list(TRANSFORM wrapped REPLACE "^[A-Z]+[(]([a-z0-9_]+),.*" "\\1")

add_library(faults OBJECT faults.c)
if(io_uring IN_LIST WEFT_TEST_BACKENDS)
  target_sources(faults PRIVATE requests.c)
  list(APPEND wrapped weft__request_prepare weft__request_end)
endif()
target_include_directories(faults PRIVATE "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
target_compile_definitions(faults PRIVATE _GNU_SOURCE)
list(TRANSFORM wrapped PREPEND "LINKER:--wrap=")

foreach(example chat checksum cores echo echo_load events events_macros kv order proxy tree workers)
  weft_add_sanitized_program(${example} NAME ${example}_faulty)
  target_link_libraries(${example}_faulty PRIVATE faults)
  target_link_options(${example}_faulty PRIVATE ${wrapped})
endforeach()

weft_add_python_test(failures test_failures.py EACH_BACKEND TIMEOUT 900
                     ENVIRONMENT "FAULTY=${CMAKE_CURRENT_BINARY_DIR}")
