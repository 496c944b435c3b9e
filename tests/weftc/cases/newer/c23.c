/* flags: -std=gnu2x */
#include "../case.h"

[[nodiscard]] static async int unnamed(int, long kept, char *) {
    [[maybe_unused]] int bits = 0b1'01;
    switch (await later(kept)) {
    case 1:
        int declared = (int)await later(1);
        bits += declared;
        [[fallthrough]];
    case 2:
        defer mark('d');
        await later(0);
        goto end;
    end:
    }
    return bits;
}

async int main() {
    EXPECT(await unnamed(0, 1, NULL), 6);
    EXPECT_TRAIL("d");
    return done();
}
