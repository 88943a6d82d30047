/* Calls kernels between guard pages, for emulated.py. Each number is 64 bits.
 *
 * A request on stdin: the library's path, whether memory lies against its upper page, the range of
 * tasks, the arguments, the number of buffers, each buffer and how far into its tensor it starts,
 * and the scratch. A path, the arguments and each memory are a length and that many bytes.
 * The reply is the buffers' bytes.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void Kernel(char **, void *, int64_t, int64_t, void *, int64_t *);
typedef struct { char *data, *mapping; size_t size, mapped; } Memory;

static void fail(const char *reason) {
  fprintf(stderr, "runner: %s\n", reason);
  exit(1);
}

static int64_t number(void) {
  int64_t value;
  if (fread(&value, sizeof value, 1, stdin) != 1) exit(0);
  return value;
}

static Memory memory(int at_end) {
  size_t size = number(), page = getpagesize(), inner = (size + page - 1) / page * page;
  char *mapping = mmap(0, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED || (inner && mprotect(mapping + page, inner, PROT_READ | PROT_WRITE)))
    fail("no memory");
  char *data = mapping + page + (at_end ? inner - size : 0);
  if (fread(data, 1, size, stdin) != size) fail("the request is cut short");
  return (Memory){data, mapping, size, inner + 2 * page};
}

static void release(Memory own) { munmap(own.mapping, own.mapped); }

int main(void) {
  for (;;) {
    Memory path = memory(0);
    void *library = dlopen(path.data, RTLD_NOW);
    if (!library) fail(dlerror());
    int64_t at_end = number(), begin = number(), end = number(), stop = 0;
    Memory arguments = memory(1);
    int64_t count = number();
    Memory buffers[count];
    char *addresses[count];
    for (int64_t at = 0; at < count; at++) {
      buffers[at] = memory(at_end);
      addresses[at] = buffers[at].data - number();
    }
    Memory scratch = memory(at_end);
    ((Kernel *)dlsym(library, "kernel"))(addresses, arguments.data, begin, end, scratch.data, &stop);
    for (int64_t at = 0; at < count; at++) {
      fwrite(buffers[at].data, 1, buffers[at].size, stdout);
      release(buffers[at]);
    }
    fflush(stdout);
    release(path), release(arguments), release(scratch);
  }
}
