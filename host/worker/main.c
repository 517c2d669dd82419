/* The process in which libmrf tries a new plugin, or runs an isolated one. */

/* libmrf exports it for this program alone, so no header has it. */
int mrf_worker_main(void);

int main(void) { return mrf_worker_main(); }
