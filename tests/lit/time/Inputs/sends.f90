program sends
  include 'mpif.h'
  integer :: rank, error, request, cells(8), types(2)
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call mpi_allgatherv(mpi_in_place, 0, mpi_datatype_null, cells, [1, 3], [0, 4], mpi_integer, mpi_comm_world, error)
  types = mpi_integer
  call mpi_alltoallw(cells, [1, 1], [0, 4], types, cells(5), [1, 1], [0, 4], types, mpi_comm_world, error)
  if (rank == 0) call mpi_send_init(cells, 5, mpi_integer, 1, 0, mpi_comm_world, request, error)
  if (rank == 1) call mpi_recv_init(cells, 5, mpi_integer, 0, 0, mpi_comm_world, request, error)
  call mpi_start(request, error)
  call mpi_wait(request, mpi_status_ignore, error)
  call mpi_request_free(request, error)
  call mpi_finalize(error)
end
