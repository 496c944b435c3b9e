/* Creations, renames and removals, which a crash may undo until their folder is synced. */
#ifndef WEFT_BACKEND_SIM_DISK_JOURNAL_H
#define WEFT_BACKEND_SIM_DISK_JOURNAL_H

#include "backend/sim/disk/inode.h"

/* Gives `inode` a name in place of whatever has it; or, if `folder` is NULL, removes it. */
void weft__sim_journal_move(weft__sim_inode *inode, weft__sim_inode *folder, const char *name);

/* Makes the changes to the entries of `folder` last. */
void weft__sim_journal_sync(weft__sim_inode *folder);

/* Makes every change last, which frees the room of removed files. False if there was none. */
bool weft__sim_journal_sync_all(weft__sim_drive *drive);

/* Keeps or undoes each change. */
void weft__sim_journal_crash(weft__sim_drive *drive);

#endif
