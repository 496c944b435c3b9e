/* A user's program, built outside the checkout. */
#include <stdio.h>
#include <weft.h>

static async int add_later(int *total, int amount) {
    int error = await weft_sleep(WEFT_MS(1));
    if (error == 0)
        *total += amount;
    return error;
}

async int main(void) {
    int total = 0;
    defer printf("total %d\n", total);
    WEFT_GROUP(group);
    for (int i = 1; i <= 4; i++)
        weft_spawn(&group, add_later(&total, i));
    if (await weft_timeout(WEFT_MS(1), weft_wait(1)) != -ETIMEDOUT)
        return 1;
    return await weft_join(&group);
}
