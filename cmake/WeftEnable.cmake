# weft_enable(TARGET [LIBRARY name])
#
# Lets TARGET use the keywords: links libweft (the static one, unless LIBRARY names another target,
# such as weft_shared) and compiles TARGET's C files through weftc. A launcher that TARGET already
# has, such as ccache, runs behind weftc. Call it after TARGET has all its sources.
function(weft_enable target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" LIBRARY "")
  if(NOT arg_LIBRARY)
    set(arg_LIBRARY weft)
  endif()
  target_link_libraries(${target} PRIVATE ${arg_LIBRARY})
  # compile_commands.json leaves the launcher out, so editors read the source as plain C.
  target_compile_definitions(${target} PRIVATE WEFT_EDITOR)
  # Without libclang, everything that needs no weftc should still build.
  if(NOT TARGET weftc)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
    return()
  endif()

  # OBJECT_DEPENDS takes no generator expression, so weftc needs a path that is known now. The
  # $<1:...> keeps multi-configuration generators from adding a folder to it.
  get_target_property(folder weftc BINARY_DIR)
  set_target_properties(weftc PROPERTIES RUNTIME_OUTPUT_DIRECTORY "$<1:${folder}>")
  set(weftc "${folder}/weftc")

  get_property(launcher TARGET ${target} PROPERTY C_COMPILER_LAUNCHER)
  set_property(TARGET ${target} PROPERTY C_COMPILER_LAUNCHER "${weftc}" ${launcher})
  add_dependencies(${target} weftc)

  get_target_property(sources ${target} SOURCES)
  get_target_property(source_folder ${target} SOURCE_DIR)
  list(FILTER sources INCLUDE REGEX "\\.c$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${source_folder}")
    set_property(SOURCE "${source}" TARGET_DIRECTORY ${target}
                 APPEND PROPERTY OBJECT_DEPENDS "${weftc}")
  endforeach()
endfunction()
