weft_add_python_test(package_install test_install.py TIMEOUT 600)
weft_add_python_test(package_subproject test_subproject.py TIMEOUT 600)
