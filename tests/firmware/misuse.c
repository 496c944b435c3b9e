/* Makes a group outside a task. */
#include "check.h"

int main(void) {
    return weft_group_new() == NULL;
}
