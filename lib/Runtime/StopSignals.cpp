#include "kerf/Runtime/StopSignals.h"

#include <cstring>
#include <ctime>
#include <new>

#include <sys/mman.h>
#include <unistd.h>

namespace kerf::rt {
namespace {

constexpr std::array stopSignals = {SIGTERM, SIGINT, SIGUSR1, SIGHUP};
constexpr long sameInterruptMs = 1000;

std::atomic<DeferredStop *> innermost = nullptr;

void install(void (*handler)(int), struct sigaction *former) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_ONSTACK; // See CPU/Blas.cpp.
  for (size_t i = 0; i < stopSignals.size(); ++i) {
    struct sigaction current = {};
    sigaction(stopSignals[i], nullptr, &current);
    if (former)
      former[i] = current;
    if (stopSignals[i] != SIGHUP || current.sa_handler != SIG_IGN)
      sigaction(stopSignals[i], &action, nullptr);
  }
}

/// Safe in a signal handler. The line is written whole, since other ranks may be writing theirs.
[[noreturn]] void exitAfter(int signal, const char *circumstance) {
  char line[160];
  char *end = line;
  for (const char *part :
       {"error: the run was stopped by ", nameOfStopSignal(signal), circumstance})
    end = stpcpy(end, part);
  (void)!write(STDERR_FILENO, line, end - line);
  _exit(1);
}

std::atomic<int> *sharedWordOr(std::atomic<int> *fallback) {
  void *page =
      mmap(nullptr, sizeof *fallback, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  return page == MAP_FAILED ? fallback : new (page) std::atomic<int>(0);
}

} // namespace

const char *nameOfStopSignal(int signal) {
  return signal == SIGTERM  ? "SIGTERM"
         : signal == SIGINT ? "SIGINT"
         : signal == SIGHUP ? "SIGHUP"
                            : "SIGUSR1";
}

void exitOnStopSignals() {
  install([](int signal) { exitAfter(signal, ", with no step to save\n"); }, nullptr);
}

StopHandler::StopHandler(void (*handler)(int)) { install(handler, former.data()); }

StopHandler::~StopHandler() {
  for (size_t i = 0; i < stopSignals.size(); ++i)
    sigaction(stopSignals[i], &former[i], nullptr);
}

DeferredStop::DeferredStop()
    : received(sharedWordOr(&unshared)), owner(getpid()), outer(innermost.exchange(this)),
      handler(note) {}

DeferredStop::~DeferredStop() {
  innermost = outer;
  if (received != &unshared)
    munmap(received, sizeof *received);
}

bool DeferredStop::isActive() { return innermost != nullptr; }

void DeferredStop::note(int signal) {
  DeferredStop *scope = innermost;
  if (!scope)
    return;
  *scope->received = signal;
  // Forked ranks die with their parent, so only that counts the interrupts.
  if (signal != SIGINT || getpid() != scope->owner)
    return;
  timespec time = {};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const long now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  if (long first = 0; !scope->firstInterruptMs.compare_exchange_strong(first, now) &&
                      now - first >= sameInterruptMs)
    exitAfter(signal, " twice, and did not wait to save\n");
}

} // namespace kerf::rt
