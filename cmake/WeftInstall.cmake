include(GNUInstallDirs)

install(TARGETS weft weft_shared)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/" TYPE INCLUDE)
if(TARGET weftc)
  # A libclang outside the loader's folders must still be found after installing.
  set_target_properties(weftc PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS weftc)
endif()

# `cmake --install --prefix` chooses the prefix late, so weft.pc is written then.
configure_file("${CMAKE_CURRENT_LIST_DIR}/InstallPkgConfig.cmake.in" InstallPkgConfig.cmake @ONLY)
install(SCRIPT "${PROJECT_BINARY_DIR}/InstallPkgConfig.cmake")
