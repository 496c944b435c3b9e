# runner/ builds these again without cmocka, for `make test-portable` and `make cross`.
foreach(topic files processes sockets waits)
  weft_add_test(portable_${topic} ${topic}.c fixture.c WITHOUT_WEFTC EACH_BACKEND)
endforeach()
