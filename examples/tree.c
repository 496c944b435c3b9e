/* A recursive generator, driven from plain C with no loop: it prints its arguments in order. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

typedef struct node {
    const char *word;
    struct node *left;
    struct node *right;
} node;

static void insert(node **place, node *fresh) {
    while (*place)
        place = strcmp(fresh->word, (*place)->word) < 0 ? &(*place)->left : &(*place)->right;
    *place = fresh;
}

/* An error means that the consumer has stopped, and goes back up like any other. */
static async int walk(const node *tree) {
    if (!tree)
        return 0;
    int error = await walk(tree->left);
    if (error == 0)
        error = await weft_emit(&tree->word);
    return error < 0 ? error : await walk(tree->right);
}

int main(int argc, char **argv) {
    node *nodes = calloc((size_t)argc, sizeof *nodes);
    if (!nodes) {
        perror("tree");
        return 1;
    }
    node *root = NULL;
    for (int i = 1; i < argc; i++) {
        nodes[i].word = argv[i];
        insert(&root, &nodes[i]);
    }

    const char *word;
    weft_coroutine *words = weft_coroutine_new(sizeof word, walk(root));
    while (weft_coroutine_next(words, &word) == 0)
        puts(word);
    weft_coroutine_free(words);
    free(nodes);
    return 0;
}
