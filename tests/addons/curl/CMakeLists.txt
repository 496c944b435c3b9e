weft_add_test(curl_transfers site.c transfers.c EACH_BACKEND LIBRARIES io_fixture weft_curl_asan)
weft_add_test(curl_cancel site.c cancel.c EACH_BACKEND LIBRARIES io_fixture weft_curl_asan
              -Wl,--wrap=malloc)
weft_add_test(curl_https site.c https.c EACH_BACKEND LIBRARIES io_fixture weft_curl_asan)
