/*
 * One task blinks a lamp, while another answers each key from the serial port. The letter q, or a
 * minute of silence, ends both. The processor sleeps whenever they wait.
 */
#include "board.h"

static async int flash(int64_t duration) {
    board_set_lamp(true);
    defer board_set_lamp(false);
    return await weft_sleep(duration);
}

static async void blink(size_t *blinks) {
    defer board_print("the lamp has stopped\n");
    while (await flash(WEFT_MS(100)) == 0 && await weft_sleep(WEFT_MS(800)) == 0)
        ++*blinks;
}

static void answer(const char *text, size_t blinks) {
    board_print(text);
    board_print(" after ");
    board_print_number(blinks);
    board_print(" blinks\n");
}

async int main(void) {
    size_t blinks = 0;
    WEFT_GROUP(tasks);
    weft_spawn(&tasks, blink(&blinks));

    board_print("press a key; q quits\n");
    int key;
    while ((key = await weft_timeout(WEFT_SEC(60), board_read_key())) >= 0 && key != 'q')
        answer((char[]){(char)key, '\0'}, blinks);
    if (key == -ETIMEDOUT)
        answer("silence", blinks);
    return 0;
}
