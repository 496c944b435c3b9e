# Cross-compiles with `zig cc`, which brings each system's headers and stubs of its libraries.
# ZIG is the program, and ZIG_TARGET is aarch64-macos, x86_64-freebsd or the like.
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG ZIG_TARGET)

string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${ZIG_TARGET}")
if(ZIG_TARGET MATCHES "-macos")
  set(CMAKE_SYSTEM_NAME Darwin)
  # CMake insists on this tool, but runs it only to install.
  set(CMAKE_INSTALL_NAME_TOOL false)
elseif(ZIG_TARGET MATCHES "-freebsd")
  set(CMAKE_SYSTEM_NAME FreeBSD)
else()
  message(FATAL_ERROR "ZIG_TARGET must be for macOS or FreeBSD, not '${ZIG_TARGET}'")
endif()

set(CMAKE_C_COMPILER "${ZIG}" cc -target ${ZIG_TARGET})
set(CMAKE_C_ARCHIVE_CREATE "\"${ZIG}\" ar qcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_APPEND "${CMAKE_C_ARCHIVE_CREATE}")
set(CMAKE_C_ARCHIVE_FINISH "")

# What these would find is the host's.
set(CMAKE_DISABLE_FIND_PACKAGE_LibClang ON)
set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON)
