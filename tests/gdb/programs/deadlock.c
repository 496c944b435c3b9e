#include <weft.h>

async int main(void) {
    weft_event never = {0};
    int answer = 42;
    await weft_event_wait(&never); /* @waits */
    return answer;
}
