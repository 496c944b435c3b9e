/**
 * @file
 * Task-local values for C++ coroutines.
 */
#ifndef WEFT_LOCAL_HPP
#define WEFT_LOCAL_HPP

#include <weft/local.h>

namespace weft {

/** `WEFT_BIND`: as a local variable of a coroutine, it covers the rest of the block. */
class binding {
  public:
    [[nodiscard]] binding(const weft_local &key, const void *value) noexcept {
        weft_binding_begin(&state, &key, value);
    }
    binding(const binding &) = delete;
    binding &operator=(const binding &) = delete;
    ~binding() {
        weft_binding_end(&state);
    }

  private:
    weft_binding state{};
};

} // namespace weft

#endif
