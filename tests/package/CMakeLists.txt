get_property(addons GLOBAL PROPERTY WEFT_ADDONS)
list(JOIN addons " " addons)

# Each builds the whole project once.
foreach(source tarball deb git)
  weft_add_python_test(package_${source} test_${source}.py TIMEOUT 900 LABELS package ENVIRONMENT
    "WEFT_ADDONS=${addons}"
    "WEFT_LIBCLANG=${LibClang_ROOT}"
    "WEFT_VERSION=${PROJECT_VERSION}")
endforeach()
