# include() this in a firmware's project to get the static library weft_freestanding: the core,
# built from source by that project's compiler with that project's flags. See docs/firmware.md.
include_guard(GLOBAL)

function(_weft_add_freestanding)
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
  file(GLOB sources CONFIGURE_DEPENDS "${root}/src/main.c" "${root}/src/core/*.c"
       "${root}/src/sync/*.c"
       "${root}/src/os/freestanding/*.c")
  add_library(weft_freestanding STATIC ${sources})
  target_include_directories(weft_freestanding PUBLIC "${root}/include" PRIVATE "${root}/src")
  target_compile_definitions(weft_freestanding PUBLIC WEFT_FREESTANDING PRIVATE WEFT__IS_LIBRARY)
  target_compile_features(weft_freestanding PRIVATE c_std_11)
  target_compile_options(weft_freestanding PRIVATE
    -ffreestanding -fno-strict-aliasing -ffunction-sections -fdata-sections)
endfunction()

_weft_add_freestanding()
