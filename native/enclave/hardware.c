/* Linked into the hardware image only. */

const _Bool securekeeper_simulated = 0;
