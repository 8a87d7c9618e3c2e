set(out ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(bench-peers)

function(bench_c_peer name version)
  add_executable(peer-${name} ${name}.c)
  target_link_libraries(peer-${name} PRIVATE bench-measure ${ARGN})
  set_target_properties(peer-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(bench-peers peer-${name})
  bench_register(peer ${name} "${version}" $<TARGET_FILE:peer-${name}>)
endfunction()

# The first module gives the version.
function(bench_library_peer name module)
  unset(${name}_FOUND CACHE)
  pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module} ${ARGN})
  if(${name}_FOUND)
    bench_c_peer(${name} "${${name}_VERSION}${${name}_${module}_VERSION}" PkgConfig::${name})
  endif()
endfunction()

bench_c_peer(takt ${PROJECT_VERSION} takt)
bench_c_peer(floor "")

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  bench_library_peer(libevent libevent_core libevent_pthreads)
  bench_library_peer(libuv libuv)
  bench_library_peer(glib glib-2.0)
endif()

function(bench_java_peer name version main)
  list(JOIN ARGN ":" jars)
  file(GLOB sources java/Measure.java java/Scheduler.java java/Workloads.java java/${main}.java)
  add_custom_command(
    OUTPUT ${out}/${name}/${main}.class
    COMMAND ${Java_JAVAC_EXECUTABLE} -Xlint:all,-path -d ${name} -cp "${name}:${jars}" ${sources}
    DEPENDS ${sources}
    VERBATIM)
  add_custom_target(peer-${name} DEPENDS ${out}/${name}/${main}.class)
  add_dependencies(peer-${name} bench-java-native)
  add_dependencies(bench-peers peer-${name})
  # The collector that costs these peers least CPU, on a fixed heap that is already in memory.
  bench_register(peer ${name} "${version}" ${Java_JAVA_EXECUTABLE}
    -XX:+UseSerialGC -Xms1g -Xmx1g -XX:+AlwaysPreTouch -XX:+UseTransparentHugePages
    -XX:-UsePerfData -Djava.library.path=$<TARGET_FILE_DIR:bench-java-native>
    -cp "${out}/${name}:${jars}" ${main})
endfunction()

find_package(Java 11 QUIET COMPONENTS Runtime Development)
if(Java_FOUND)
  add_library(bench-java-native MODULE java/native.c)
  target_link_libraries(bench-java-native PRIVATE bench-measure)
  bench_java_peer(java ${Java_VERSION_STRING} ExecutorPeer)

  find_file(NETTY_JAR netty-common.jar PATHS /usr/share/java)
  find_file(JCTOOLS_JAR jctools-core.jar PATHS /usr/share/java)
  if(NETTY_JAR AND JCTOOLS_JAR)
    get_filename_component(folder ${NETTY_JAR} DIRECTORY)
    file(GLOB versioned RELATIVE ${folder} ${folder}/netty-common-*.jar)
    string(REGEX MATCH "[0-9.]*[0-9]" version "${versioned}")
    bench_java_peer(netty "${version}" NettyPeer ${NETTY_JAR} ${JCTOOLS_JAR})
  endif()
endif()

find_program(GO go)
if(GO)
  execute_process(COMMAND ${GO} version OUTPUT_VARIABLE banner)
  string(REGEX MATCH "[0-9][0-9.]*" version "${banner}")
  add_custom_command(
    OUTPUT ${out}/go/peer-go
    COMMAND ${GO} build -o ${out}/go/peer-go ${CMAKE_CURRENT_SOURCE_DIR}/go/main.go
    DEPENDS go/main.go
    VERBATIM)
  add_custom_target(peer-go DEPENDS ${out}/go/peer-go)
  add_dependencies(bench-peers peer-go)
  bench_register(peer go "${version}" ${out}/go/peer-go)
endif()
