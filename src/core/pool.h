/* The thread's pool of frames, tasks and other small blocks. */
#ifndef WEFT_CORE_POOL_H
#define WEFT_CORE_POOL_H

#include <stddef.h>

/* Never fails: without memory it calls the user's handler. The memory is not cleared. */
void *weft__alloc(size_t size, size_t alignment);

/* Takes the size and alignment that the block was allocated with. */
void weft__free(void *block, size_t size, size_t alignment);

#define WEFT__NEW(type) ((type *)weft__alloc(sizeof(type), _Alignof(type)))
#define WEFT__DELETE(type, pointer) weft__free(pointer, sizeof(type), _Alignof(type))

/* The bytes in the blocks that this thread has allocated and not freed. */
size_t weft__pool_used(void);

/* If nothing is in use, gives the system all that the pool holds. */
void weft__pool_trim(void);

#endif
