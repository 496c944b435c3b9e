include(WeftAddon)
weft_add_addon(uv "libuv>=1.19" "Weft tasks inside a libuv loop")
weft_add_addon(tls "openssl >= 3" "TLS streams for Weft, through OpenSSL")
weft_add_addon(curl "libcurl>=7.87" "libcurl transfers for Weft")
