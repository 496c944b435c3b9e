add_executable(faulty faulty.c)
weft_enable(faulty)
weft_add_python_test(valgrind_frames test_frames.py ENVIRONMENT "FAULTY=$<TARGET_FILE:faulty>")

# The executables of `folder` and the folders below it.
function(list_programs output folder)
  get_property(programs DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    list_programs(more "${inner}")
    list(APPEND programs ${more})
  endforeach()
  set(${output} ${programs} PARENT_SCOPE)
endfunction()

list_programs(examples "${PROJECT_SOURCE_DIR}/examples")
list(TRANSFORM examples REPLACE ".+" "$<TARGET_FILE:\\0>")
list(JOIN examples "|" examples)
weft_add_python_test(valgrind_examples test_examples.py TIMEOUT 300
  ENVIRONMENT "EXAMPLES=${examples}")
