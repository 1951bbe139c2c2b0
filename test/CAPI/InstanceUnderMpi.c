// Under `mpirun -np 3`: gives kerf two of its ranks, and saves step 2 in the folder of argv[1].

#include "Harness.h"

#include <mpi.h>

static void runPair(MPI_Comm pair, int rank, const char *folder) {
  const KerfPlacement placement = {.mpi = (const void *)&pair, .threads = 1};
  KerfInstance *forward = compileMlp("cpu", "dp=2", &placement);
  Training own;
  openTraining(&own, "cpu", "fsdp=2", &placement);
  MUST(kerfInstanceLoad(forward, NULL));
  setRecipe(own.instance);
  MUST(kerfInstanceLoad(own.instance, NULL));
  checkLoss(&own, NULL);
  checkMlp(forward);

  const int64_t token = own.batch[0][127];
  own.batch[0][127] = 101;
  const KerfError *error = kerfInstanceRun(own.instance, "evaluate");
  EXPECT(error && strstr(error->message, rank == 1 ? "the index 101" : "failed on another rank"));
  own.batch[0][127] = token;
  checkLoss(&own, NULL);
  MUST(kerfInstanceSave(own.instance, folder));
  kerfInstanceDestroy(own.instance);
  kerfInstanceDestroy(forward);
}

int main(int argc, char **argv) {
  int rank = 0;
  MPI_Comm part = MPI_COMM_NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &part);
  KerfInstance *instance = NULL;
  if (rank > 0)
    runPair(part, rank - 1, argv[1]);
  else
    REFUSED(kerfInstanceCompile("mlp/model.pt2", "cpu", (const char *[]){"--mesh=dp=2", NULL},
                                &(KerfPlacement){.mpi = (const void *)&part}, &instance));
  EXPECT(MPI_Barrier(part) == MPI_SUCCESS);
  MPI_Comm_free(&part);
  return MPI_Finalize();
}
