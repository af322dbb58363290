foreach(stage problem source ptx worker compile syntax loops rewrite variant transforms generator compare device explain
              session cluster output capture program patch report engine)
    add_subdirectory(${stage})
endforeach()
