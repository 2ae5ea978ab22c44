befrt_dialect(tfrt_dht SOURCES tfrt_dht.cc
              DEPS befrt_t_dialect befrt_tfrt_dialect befrt_ts_dialect)
