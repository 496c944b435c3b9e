/* An order, and the services that it needs. A call that gives an error has changed nothing. */
#ifndef ORDER_H
#define ORDER_H

#include <weft.h>

typedef struct order {
    int number;
    /* Set by whatever hears from the customer. */
    weft_event confirmed;
} order;

/* Ships the order, or leaves everything as it was and gives the reason. */
async int fulfil(order *o);

async int reserve_stock(const order *o);
async int release_stock(const order *o);
/* -EAGAIN means that it is worth trying again. */
async int charge(const order *o);
async int refund(const order *o);
async int ship(const order *o);

#endif
