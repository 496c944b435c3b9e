/**
 * @file
 * Weft for C++20 coroutines: all of weft.h, and the classes of `namespace weft`. A C++ file needs
 * no weftc. docs/cpp.md is the guide.
 */
#ifndef WEFT_HPP
#define WEFT_HPP

#if __cplusplus < 202002L || !defined(__cpp_impl_coroutine)
#error "weft.hpp needs C++20 coroutines: compile with -std=c++20"
#endif

#include <weft.h>
#include <weft/group.hpp>
#include <weft/local.hpp>
#include <weft/scope.hpp>
#include <weft/task.hpp>

#endif
