warptune_library(warptune_cluster SOURCES job.cpp launcher.cpp link.cpp ranks.cpp USES warptune_session)
target_link_libraries(warptune_cluster PRIVATE nlohmann_json::nlohmann_json)

if(WARPTUNE_MPI AND MPI_C_FOUND)
    # Headers only: the library is opened at run time, and only under a launcher.
    list(GET MPI_C_LIB_NAMES 0 library_name)
    cmake_path(GET MPI_${library_name}_LIBRARY PARENT_PATH library_folder)
    target_sources(warptune_cluster PRIVATE mpi.cpp)
    target_include_directories(warptune_cluster SYSTEM PRIVATE ${MPI_C_INCLUDE_DIRS})
    target_compile_definitions(warptune_cluster PRIVATE WARPTUNE_MPI_FOLDER="${library_folder}"
                               OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
else()
    target_sources(warptune_cluster PRIVATE no_mpi.cpp)
endif()
