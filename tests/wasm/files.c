// A WASI program that uses what it has been granted, and tries each way to what it has not.
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void try_to_open(const char *path, int flags) {
  printf("%s: %s\n", path, open(path, flags, 0666) >= 0 ? "opened" : "refused");
}

int main(int count, char **arguments) {
  printf("%d %s %s %s\n", count, arguments[1], getenv("GREETING"), getenv("PATH") ? "PATH" : "no PATH");

  mkdir("made", 0777);
  FILE *file = fopen("made/draft", "w+");
  fprintf(file, "%.2f and more", 2.5);
  char text[8] = {0};
  fseek(file, 0, SEEK_SET);
  fread(text, 1, 4, file);
  fclose(file);
  struct stat status;
  if (rename("made/draft", "made/note") || stat("made/../made/note", &status)) return 1;
  printf("%s of %d bytes\n", text, (int)status.st_size);
  DIR *folder = opendir("made");
  for (struct dirent *entry; (entry = readdir(folder));)
    if (entry->d_name[0] != '.') puts(entry->d_name);

  struct timespec before, after, pause = {0, 2000000};
  clock_gettime(CLOCK_MONOTONIC, &before);
  nanosleep(&pause, NULL);
  clock_gettime(CLOCK_MONOTONIC, &after);
  long long slept = (after.tv_sec - before.tv_sec) * 1000000000LL + after.tv_nsec - before.tv_nsec;
  printf("clocks %s\n", slept >= pause.tv_nsec && time(NULL) > 1600000000 ? "run" : "stand");

  symlink("made/note", "inside");
  symlink("../..", "made/up");
  try_to_open("inside", O_RDONLY);
  try_to_open("made/", O_RDONLY);
  try_to_open("made/note/", O_RDONLY);
  try_to_open("inside/", O_RDONLY);
  try_to_open("made/up/", O_RDONLY | O_NOFOLLOW);
  try_to_open("../secret", O_RDONLY);
  try_to_open("made/../../secret", O_RDONLY);
  try_to_open("made/up/secret", O_RDONLY);
  try_to_open("relative", O_RDONLY);
  try_to_open("absolute", O_RDONLY);
  try_to_open("dangling", O_WRONLY | O_CREAT);
  printf("moved out: %s\n", rename("made/note", "../stolen") == 0 ? "yes" : "no");
  return 3;
}
