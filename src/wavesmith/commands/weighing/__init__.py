"""`weigh`: a model against black holes, on `one_event` or on all of an `event_table`; `sides` opens both."""
